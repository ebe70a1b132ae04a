<testsuite name="cart.cart" tests="4" errors="0" failures="2" skipped="1" time="0.000159" timestamp="2026-12-29T11:24:43.881319" hostname="host"><testcase classname="cart.cart" name="adds" status="passed" time="7.4e-05"><system-out>
<![CDATA[
@scenario.begin
  Scenario: adds
    Given ok ... passed in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="cart.cart" name="rounds" status="failed" time="8.5e-05"><failure type="AssertionError" message="1 is not 2">
<![CDATA[
Failing step: Given bad ... failed in 0.000s
Location: features/cart.feature:5
Assertion Failed: 1 is not 2]]>
</failure><system-out>
<![CDATA[
@scenario.begin
  Scenario: rounds
    Given bad ... failed in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="cart.cart" name="ships" status="skipped" time="0"><skipped /><system-out>
<![CDATA[
@scenario.begin

  @skip
  Scenario: ships
    Given ok ... skipped in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase><testcase classname="cart.cart" name="refunds" status="failed" time="0"><failure type="NoneType" message="None">
<![CDATA[
Failing step: Given unwritten ... undefined in 0.000s
Location: features/cart.feature:10
None]]>
</failure><system-out>
<![CDATA[
@scenario.begin
  Scenario: refunds
    Given unwritten ... undefined in 0.000s

@scenario.end
--------------------------------------------------------------------------------
]]>
</system-out></testcase></testsuite>