<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
	<testsuite tests="0" failures="0" name="example.com/shop/load">
		<testcase classname="" name="TestMain" time="0.000000">
			<failure message="Failed" type="">FAIL&#x9;example.com/shop/load [build failed]&#xA;</failure>
		</testcase>
	</testsuite>
</testsuites>
