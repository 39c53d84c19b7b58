<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="(empty)"
	tests="9"
	failures="1"
	disabled="1"
	skipped="5"
	hostname="host"
	time="0"
	timestamp="2026-12-29T05:32:23"
	>
	<testcase name="passes" classname="passes" time="0.018365" status="run">
		<system-out></system-out>
	</testcase>
	<testcase name="fails" classname="fails" time="0.00820105" status="fail">
		<failure message=""/>
		<system-out></system-out>
	</testcase>
	<testcase name="no_program" classname="no_program" time="0" status="notrun">
		<skipped message="Unable to find executable"/>
		<system-out>Unable to find executable: no-such-program</system-out>
	</testcase>
	<testcase name="no_file" classname="no_file" time="0" status="notrun">
		<skipped message="Required Files Missing"/>
		<system-out>Unable to find required file: absent</system-out>
	</testcase>
	<testcase name="needs_fixture" classname="needs_fixture" time="0" status="notrun">
		<skipped message="Fixture dependency failed"/>
		<system-out>Failed test dependencies: fails</system-out>
	</testcase>
	<testcase name="skip_code" classname="skip_code" time="0.0108062" status="notrun">
		<skipped message="SKIP_RETURN_CODE=1"/>
		<system-out></system-out>
	</testcase>
	<testcase name="skip_text" classname="skip_text" time="0.0086194" status="notrun">
		<skipped message="SKIP_REGULAR_EXPRESSION_MATCHED"/>
		<system-out>later
</system-out>
	</testcase>
	<testcase name="disabled" classname="disabled" time="0" status="disabled">
		<system-out>Disabled</system-out>
	</testcase>
	<testcase name="will_fail" classname="will_fail" time="0.00943265" status="run">
		<system-out></system-out>
	</testcase>
</testsuite>
