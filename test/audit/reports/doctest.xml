<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="./d" errors="0" failures="1" tests="2" time="0.000178" timestamp="2026-12-29T11:24:43Z" doctest_version="2.4.9">
    <testcase classname="d.cc" name="adds" time="0" status="run"/>
    <testcase classname="d.cc" name="rounds" time="0.000178" status="run">
      <failure message="1 == 2" type="CHECK">
d.cc:3:
CHECK( 1==2 ) is NOT correct!
  values: CHECK( 1 == 2 )

      </failure>
    </testcase>
  </testsuite>
</testsuites>
