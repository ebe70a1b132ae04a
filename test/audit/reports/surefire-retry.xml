<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" name="shop.RetryTest" time="0.066" tests="4" errors="0" skipped="0" failures="3">
  <testcase name="rounds" classname="shop.RetryTest" time="0.004">
    <failure message="expected:&lt;1&gt; but was:&lt;2&gt;" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: expected:<1> but was:<2>
]]></failure>
    <rerunFailure message="expected:&lt;1&gt; but was:&lt;2&gt;" type="java.lang.AssertionError">
      <stackTrace><![CDATA[java.lang.AssertionError: expected:<1> but was:<2>
]]></stackTrace>
    </rerunFailure>
  </testcase>
  <testcase name="flaky" classname="shop.RetryTest" time="0">
    <flakyFailure type="java.lang.AssertionError">
      <stackTrace>java.lang.AssertionError
</stackTrace>
    </flakyFailure>
  </testcase>
</testsuite>