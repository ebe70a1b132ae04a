<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" name="shop.CartTest" time="0.096" tests="6" errors="1" skipped="1" failures="2">
  <testcase name="rounds" classname="shop.CartTest" time="0.028">
    <failure message="expected: &lt;1&gt; but was: &lt;2&gt;" type="org.opentest4j.AssertionFailedError"><![CDATA[org.opentest4j.AssertionFailedError: expected: <1> but was: <2>
]]></failure>
  </testcase>
  <testcase name="tax{int}[1]" classname="shop.CartTest" time="0.018"/>
  <testcase name="adds" classname="shop.CartTest" time="0.001"/>
  <testcase name="flaky" classname="shop.CartTest" time="0.004">
    <failure message="expected: &lt;true&gt; but was: &lt;false&gt;" type="org.opentest4j.AssertionFailedError"><![CDATA[org.opentest4j.AssertionFailedError: expected: <true> but was: <false>
]]></failure>
  </testcase>
  <testcase name="ships" classname="shop.CartTest" time="0">
    <skipped message="void shop.CartTest.ships() is @Disabled"/>
  </testcase>
  <testcase name="divides" classname="shop.CartTest" time="0">
    <error message="by zero" type="java.lang.ArithmeticException">java.lang.ArithmeticException: by zero
</error>
  </testcase>
</testsuite>