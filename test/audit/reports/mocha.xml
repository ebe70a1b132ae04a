<testsuite name="Mocha Tests" tests="3" failures="0" errors="1" skipped="1" timestamp="Tue, 29 Dec 2026 11:24:49 GMT" time="0.003">
<testcase classname="cart" name="adds" file="/checkout/m.js" time="0"/>
<testcase classname="cart" name="rounds" file="/checkout/m.js" time="0.001"><failure>1 == 2

      + expected - actual

      -1
      +2
      
AssertionError [ERR_ASSERTION]: 1 == 2
</failure></testcase>
<testcase classname="cart" name="ships" file="/checkout/m.js" time="0"><skipped/></testcase>
</testsuite>
