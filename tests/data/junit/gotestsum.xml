<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="6" failures="4" errors="0" time="5.078255">
	<testsuite tests="6" failures="3" time="0.013000" name="ends" timestamp="2026-12-30T02:27:16Z">
		<properties>
			<property name="go.version" value="go1.19.8 linux/amd64"></property>
		</properties>
		<testcase classname="ends" name="TestFails" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestFails&#xA;    ends_test.go:4: �[31mno�[0m&#xA;--- FAIL: TestFails (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="ends" name="TestHasAFailingPart/fails" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestHasAFailingPart/fails&#xA;    --- FAIL: TestHasAFailingPart/fails (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="ends" name="TestHasAFailingPart" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestHasAFailingPart&#xA;--- FAIL: TestHasAFailingPart (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="ends" name="TestSkips" time="0.000000">
			<skipped message="=== RUN   TestSkips&#xA;    ends_test.go:5: not here&#xA;--- SKIP: TestSkips (0.00s)&#xA;"></skipped>
		</testcase>
		<testcase classname="ends" name="TestPasses" time="0.000000"></testcase>
		<testcase classname="ends" name="TestHasAFailingPart/passes" time="0.000000"></testcase>
	</testsuite>
	<testsuite tests="0" failures="0" time="0.015000" name="ends/panics" timestamp="2026-12-30T02:27:16Z">
		<properties>
			<property name="go.version" value="go1.19.8 linux/amd64"></property>
		</properties>
		<testcase classname="" name="TestMain" time="0.000000">
			<failure message="Failed" type="">panic: no&#xA;&#xA;FAIL&#x9;ends/panics&#x9;0.015s&#xA;</failure>
		</testcase>
	</testsuite>
</testsuites>
