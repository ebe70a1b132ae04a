<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="5" failures="2" errors="1" time="1.106">
  <testsuite name="cart" errors="0" failures="2" skipped="1" timestamp="2026-12-25T10:44:49" time="0.844" tests="5">
    <testcase classname="cart adds" name="cart adds" time="0.002">
    </testcase>
    <testcase classname="cart rounds" name="cart rounds" time="0.002">
      <failure>Error: expect(received).toBe(expected) // Object.is equality

Expected: 2
Received: 1</failure>
    </testcase>
    <testcase classname="cart ships" name="cart ships" time="0">
      <skipped/>
    </testcase>
    <testcase classname="cart refunds" name="cart refunds" time="0">
    </testcase>
    <testcase classname="cart discounts" name="cart discounts" time="0">
      <failure>TypeError: cart.discount is not a function</failure>
    </testcase>
    <testcase classname="cart tax is 5" name="cart tax is 5" time="0">
    </testcase>
  </testsuite>
  <testsuite name="test/load.test.js" errors="1" failures="0" skipped="0" timestamp="1970-01-01T00:00:00" time="0" tests="0">
    <testcase classname="Test suite failed to run" name="test/load.test.js" time="0">
      <error>  ● Test suite failed to run

    Cannot find module &apos;./missing.js&apos; from &apos;test/load.test.js&apos;
</error>
    </testcase>
    <testcase classname="Test suite failed to run" name="test/load.test.js" time="0">
      <failure>{&quot;code&quot;:&quot;MODULE_NOT_FOUND&quot;,&quot;hint&quot;:&quot;&quot;,&quot;requireStack&quot;:[&quot;/checkout/test/load.test.js&quot;],&quot;siblingWithSimilarExtensionFound&quot;:false,&quot;moduleName&quot;:&quot;./missing.js&quot;,&quot;_originalMessage&quot;:&quot;Cannot find module &apos;./missing.js&apos; from &apos;test/load.test.js&apos;&quot;}</failure>
    </testcase>
  </testsuite>
</testsuites>