<?xml version="1.0" encoding="UTF-8"?>
<testsuite name="(empty)"
	tests="5"
	failures="1"
	disabled="1"
	skipped="2"
	hostname=""
	time="0"
	timestamp="2026-12-29T11:24:41"
	>
	<testcase name="adds" classname="adds" time="0.00233647" status="run">
		<system-out></system-out>
	</testcase>
	<testcase name="rounds" classname="rounds" time="0.00203219" status="fail">
		<failure message=""/>
		<system-out></system-out>
	</testcase>
	<testcase name="ships" classname="ships" time="0.00159737" status="notrun">
		<skipped message="SKIP_RETURN_CODE=77"/>
		<system-out></system-out>
	</testcase>
	<testcase name="refunds" classname="refunds" time="0" status="disabled">
		<system-out>Disabled</system-out>
	</testcase>
	<testcase name="discounts" classname="discounts" time="0" status="notrun">
		<skipped message="Unable to find executable"/>
		<system-out>Unable to find executable: ./missing</system-out>
	</testcase>
</testsuite>
