<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="EndsTest" time="0.005" tests="9" errors="2" skipped="2" failures="3">
  <testcase name="passes" classname="EndsTest" time="0.001"/>
  <testcase name="assumes" classname="EndsTest" time="0">
    <skipped message="got: &lt;false&gt;, expected: is &lt;true&gt;"/>
  </testcase>
  <testcase name="fails" classname="EndsTest" time="0">
    <failure message="no" type="java.lang.AssertionError">java.lang.AssertionError: no
</failure>
    <rerunFailure message="no" type="java.lang.AssertionError">
      <stackTrace>java.lang.AssertionError: no
</stackTrace>
    </rerunFailure>
  </testcase>
  <testcase name="passesWhenRerun" classname="EndsTest" time="0">
    <flakyFailure type="java.lang.AssertionError">
      <stackTrace>java.lang.AssertionError
</stackTrace>
    </flakyFailure>
  </testcase>
  <testcase name="throwsAnError" classname="EndsTest" time="0">
    <error message="no" type="java.lang.IllegalStateException">java.lang.IllegalStateException: no
</error>
    <rerunError message="no" type="java.lang.IllegalStateException">
      <stackTrace>java.lang.IllegalStateException: no
</stackTrace>
    </rerunError>
  </testcase>
  <testcase name="ignored" classname="EndsTest" time="0">
    <skipped/>
  </testcase>
</testsuite><?xml version="1.0" encoding="UTF-8"?>
<testsuite name="SetUpTest" time="0.082" tests="1" errors="1" skipped="0" failures="0">
  <testcase name="SetUpTest" classname="SetUpTest" time="0.071">
    <error message="no" type="java.lang.IllegalStateException">java.lang.IllegalStateException: no
</error>
  </testcase>
</testsuite>
