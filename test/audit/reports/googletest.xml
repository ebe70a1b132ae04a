<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="6" failures="1" disabled="1" errors="0" time="0" timestamp="2026-12-29T11:24:41.353" name="AllTests">
  <testsuite name="Cart" tests="5" failures="1" disabled="1" skipped="1" errors="0" time="0" timestamp="2026-12-29T11:24:41.353">
    <testcase name="Adds" file="cart_test.cc" line="2" status="run" result="completed" time="0" timestamp="2026-12-29T11:24:41.353" classname="Cart" />
    <testcase name="Rounds" file="cart_test.cc" line="3" status="run" result="completed" time="0" timestamp="2026-12-29T11:24:41.353" classname="Cart">
      <failure message="cart_test.cc:3&#x0A;Expected equality of these values:&#x0A;  1&#x0A;  2" type=""><![CDATA[cart_test.cc:3
Expected equality of these values:
  1
  2]]></failure>
    </testcase>
    <testcase name="Ships" file="cart_test.cc" line="4" status="run" result="skipped" time="0" timestamp="2026-12-29T11:24:41.353" classname="Cart">
      <skipped message="cart_test.cc:4&#x0A;later"><![CDATA[cart_test.cc:4
later]]></skipped>
    </testcase>
    <testcase name="DISABLED_Refunds" file="cart_test.cc" line="5" status="notrun" result="suppressed" time="0" timestamp="1970-01-01T00:00:00.000" classname="Cart" />
    <testcase name="Weighs" file="cart_test.cc" line="6" status="run" result="completed" time="0" timestamp="2026-12-29T11:24:41.353" classname="Cart">
      <properties>
        <property name="status2" value="x"/>
      </properties>
    </testcase>
  </testsuite>
  <testsuite name="Stock" tests="1" failures="0" disabled="0" skipped="1" errors="0" time="0" timestamp="2026-12-29T11:24:41.353">
    <testcase name="Counts" file="cart_test.cc" line="8" status="run" result="skipped" time="0" timestamp="1970-01-01T00:00:00.000" classname="Stock">
      <skipped message="cart_test.cc:8&#x0A;"><![CDATA[cart_test.cc:8
]]></skipped>
    </testcase>
  </testsuite>
</testsuites>
