<?xml version="1.0" encoding="utf-8"?>
<testsuites>
	<testsuite name="cart" time="0.013764" disabled="0" errors="0" tests="6" failures="3" skipped="2" hostname="host">
		<testcase name="adds" time="0.000965" classname="test"/>
		<testcase name="rounds" time="0.005603" classname="test" failure="Expected values to be strictly equal:1 !== 2">
			<failure type="testCodeFailure" message="Expected values to be strictly equal:1 !== 2">
Error [ERR_TEST_FAILURE]: Expected values to be strictly equal:

1 !== 2

  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:
  
  1 !== 2
  
    generatedMessage: true,
    code: 'ERR_ASSERTION',
    actual: 1,
    expected: 2,
    operator: 'strictEqual'
  }
}
			</failure>
		</testcase>
		<testcase name="ships" time="0.000173" classname="test">
			<skipped type="skipped" message="true"/>
		</testcase>
		<testcase name="refunds" time="0.000254" classname="test" failure="Expected values to be strictly equal:1 !== 2">
			<skipped type="todo" message="true"/>
			<failure type="testCodeFailure" message="Expected values to be strictly equal:1 !== 2">
[Error [ERR_TEST_FAILURE]: Expected values to be strictly equal:

1 !== 2
] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:
  
  1 !== 2
  
    generatedMessage: true,
    code: 'ERR_ASSERTION',
    actual: 1,
    expected: 2,
    operator: 'strictEqual'
  }
}
			</failure>
		</testcase>
		<testcase name="discounts" time="0.000257" classname="test" failure="cart.discount is not a function">
			<failure type="testCodeFailure" message="cart.discount is not a function">
[Error [ERR_TEST_FAILURE]: cart.discount is not a function] {
  code: 'ERR_TEST_FAILURE',
  failureType: 'testCodeFailure',
  cause: TypeError [Error]: cart.discount is not a function
}
			</failure>
		</testcase>
		<testsuite name="tax" time="0.003690" disabled="0" errors="0" tests="1" failures="0" skipped="0" hostname="host">
			<testcase name="is &lt;5% &amp; &amp;quot;flat&amp;quot;" time="0.000213" classname="test"/>
		</testsuite>
	</testsuite>
	<testcase name="/checkout/test/exit.test.mjs" time="0.261616" classname="test"/>
	<testcase name="/checkout/test/load.test.mjs" time="0.271802" classname="test" failure="test failed">
		<failure type="testCodeFailure" message="test failed">
[Error: test failed] { code: 'ERR_TEST_FAILURE', failureType: 'testCodeFailure', cause: 'test failed', exitCode: 1, signal: null }
		</failure>
	</testcase>
	<!-- tests 8 -->
	<!-- suites 2 -->
	<!-- pass 3 -->
	<!-- fail 3 -->
	<!-- cancelled 0 -->
	<!-- skipped 1 -->
	<!-- todo 1 -->
	<!-- duration_ms 1072.904375 -->
</testsuites>
