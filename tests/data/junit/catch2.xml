<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="catch" errors="1" failures="1" skipped="1" tests="6" hostname="host" time="0.001" timestamp="2026-12-29T05:32:35Z">
    <properties>
      <property name="random-seed" value="1292609887"/>
    </properties>
    <testcase classname="catch.global" name="fails" time="0.000" status="run">
      <failure message="false" type="CHECK">
FAILED:
  CHECK( false )
at c.cc:3
      </failure>
    </testcase>
    <testcase classname="catch.global" name="should fail" time="0.000" status="run">
      <skipped message="TEST_CASE tagged with !mayfail"/>
      <failure message="false" type="CHECK">
FAILED:
  CHECK( false )
at c.cc:6
      </failure>
    </testcase>
    <testcase classname="catch.global" name="passes" time="0.000" status="run"/>
    <testcase classname="catch.global" name="skips" time="0.000" status="run">
      <skipped type="SKIP">
SKIPPED
later
at c.cc:4
      </skipped>
    </testcase>
    <testcase classname="catch.global" name="may fail" time="0.000" status="run">
      <skipped message="TEST_CASE tagged with !mayfail"/>
      <failure message="false" type="CHECK">
FAILED:
  CHECK( false )
at c.cc:5
      </failure>
    </testcase>
    <testcase classname="catch.global" name="throws" time="0.000" status="run">
      <error type="TEST_CASE">
FAILED:
Unknown exception
at c.cc:7
      </error>
    </testcase>
    <system-out/>
    <system-err/>
  </testsuite>
</testsuites>
