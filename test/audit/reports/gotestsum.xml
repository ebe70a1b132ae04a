<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="5" failures="1" errors="1" time="5.595512">
	<testsuite tests="5" failures="1" time="0.009000" name="example.com/shop/cart" timestamp="2026-12-25T10:46:01Z">
		<testcase classname="example.com/shop/cart" name="TestRounds" time="0.000000">
			<failure message="Failed" type="">=== RUN   TestRounds&#xA;    cart_test.go:4: got 1, want 2&#xA;--- FAIL: TestRounds (0.00s)&#xA;</failure>
		</testcase>
		<testcase classname="example.com/shop/cart" name="TestShips" time="0.000000">
			<skipped message="=== RUN   TestShips&#xA;    cart_test.go:5: later&#xA;--- SKIP: TestShips (0.00s)&#xA;"></skipped>
		</testcase>
		<testcase classname="example.com/shop/cart" name="TestAdds" time="0.000000"></testcase>
		<testcase classname="example.com/shop/cart" name="TestTax/flat_rate" time="0.000000"></testcase>
		<testcase classname="example.com/shop/cart" name="TestTax" time="0.000000"></testcase>
	</testsuite>
</testsuites>