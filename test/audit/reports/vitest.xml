<?xml version="1.0" encoding="UTF-8" ?>
<testsuites name="vitest tests" tests="7" failures="3" errors="0" time="0.028865094">
    <testsuite name="test/cart.test.js" timestamp="2026-12-25T10:44:50.491Z" hostname="host" tests="6" failures="2" errors="0" skipped="2" time="0.028865094">
        <testcase classname="test/cart.test.js" name="cart &gt; adds" time="0.002241939">
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; rounds" time="0.017172659">
            <failure message="expected 1 to be 2 // Object.is equality" type="AssertionError">
AssertionError: expected 1 to be 2 // Object.is equality

- Expected
+ Received

- 2
+ 1

 ❯ test/cart.test.js:5:34
            </failure>
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; ships" time="0">
            <skipped/>
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; refunds" time="0">
            <skipped/>
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; discounts" time="0.000981137">
            <failure message="cart.discount is not a function" type="TypeError">
TypeError: cart.discount is not a function
 ❯ test/cart.test.js:8:30
            </failure>
        </testcase>
        <testcase classname="test/cart.test.js" name="cart &gt; tax &gt; is 5" time="0.000297467">
        </testcase>
    </testsuite>
    <testsuite name="test/load.test.js" timestamp="2026-12-25T10:44:50.504Z" hostname="host" tests="1" failures="1" errors="0" skipped="0" time="0">
        <testcase classname="test/load.test.js" name="test/load.test.js" time="0">
            <failure message="Cannot find module &apos;./missing.js&apos; imported from /checkout/test/load.test.js" type="Error">
Error: Cannot find module &apos;./missing.js&apos; imported from /checkout/test/load.test.js
 ❯ test/load.test.js:1:1

⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯⎯
Serialized Error: { code: &apos;ERR_MODULE_NOT_FOUND&apos; }
            </failure>
        </testcase>
    </testsuite>
</testsuites>
