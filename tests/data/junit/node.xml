<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testcase name="passes" time="0.007069" classname="test"/>
	<testcase name="fails" time="0.000758" classname="test" failure="no">
		<failure type="testCodeFailure" message="no">
[Error [ERR_TEST_FAILURE]: no] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: 'no' }
		</failure>
	</testcase>
	<testcase name="skipped" time="0.000326" classname="test">
		<skipped type="skipped" message="true"/>
	</testcase>
	<testcase name="todo" time="0.000329" classname="test" failure="later">
		<skipped type="todo" message="true"/>
		<failure type="testCodeFailure" message="later">
[Error [ERR_TEST_FAILURE]: later] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: 'later' }
		</failure>
	</testcase>
	<testsuite name="suite" time="0.001156" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="host">
		<testcase name="inner" time="0.000390" classname="test"/>
	</testsuite>
	<!-- tests 5 -->
	<!-- suites 1 -->
	<!-- pass 2 -->
	<!-- fail 1 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 1 -->
	<!-- duration_ms 906.897447 -->
</testsuites>
