<?xml version="1.0" encoding="UTF-8"?>
<testsuites time="0.99">
<testsuite name="l" tests="6" failures="3" skipped="1" time="0.13">
<testcase classname="l.l" name="fail.t" time="0.04">
  <failure><![CDATA[Exit Code: 1

Command Output (stdout):
--
# RUN: at line 1
false
# executed command: false
# note: command had no output on stdout or stderr
# error: command failed with exit status: 1

--
]]></failure>
</testcase>
<testcase classname="l.l" name="pass.t" time="0.04"/>
<testcase classname="l.l" name="unresolved.t" time="0.00">
  <failure><![CDATA[Test has no 'RUN:' line]]></failure>
</testcase>
<testcase classname="l.l" name="unsupported.t" time="0.00">
  <skipped message="Missing required feature(s): x"/>
</testcase>
<testcase classname="l.l" name="xfail.t" time="0.03"/>
<testcase classname="l.l" name="xpass.t" time="0.02">
  <failure><![CDATA[Exit Code: 0

Command Output (stdout):
--
# RUN: at line 2
true
# executed command: true

--
]]></failure>
</testcase>
</testsuite>
</testsuites>
