<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="5" failures="2" disabled="1" errors="0" time="0." timestamp="2026-12-29T05:32:32.441" name="AllTests">
  <testsuite name="S" tests="5" failures="2" disabled="1" skipped="1" errors="0" time="0." timestamp="2026-12-29T05:32:32.441">
    <testcase name="Passes" file="g.cc" line="2" status="run" result="completed" time="0." timestamp="2026-12-29T05:32:32.441" classname="S" />
    <testcase name="Fails" file="g.cc" line="3" status="run" result="completed" time="0." timestamp="2026-12-29T05:32:32.441" classname="S">
      <failure message="g.cc:3&#x0A;Failed&#x0A;" type=""><![CDATA[g.cc:3
Failed
]]></failure>
    </testcase>
    <testcase name="Skips" file="g.cc" line="4" status="run" result="skipped" time="0." timestamp="2026-12-29T05:32:32.441" classname="S">
      <skipped message="g.cc:4&#x0A;&#x0A;"><![CDATA[g.cc:4

]]></skipped>
    </testcase>
    <testcase name="FailsThenSkips" file="g.cc" line="5" status="run" result="completed" time="0." timestamp="2026-12-29T05:32:32.441" classname="S">
      <failure message="g.cc:5&#x0A;Failed&#x0A;" type=""><![CDATA[g.cc:5
Failed
]]></failure>
      <skipped message="g.cc:5&#x0A;&#x0A;"><![CDATA[g.cc:5

]]></skipped>
    </testcase>
    <testcase name="DISABLED_Off" file="g.cc" line="6" status="notrun" result="suppressed" time="0." timestamp="1970-01-01T00:00:00.000" classname="S" />
  </testsuite>
</testsuites>
