<?xml version="1.0" encoding="UTF-8"?>
<testsuites time="0.018">
<testsuite name="cart.bats" tests="3" failures="1" errors="0" skipped="1" time="0.018" timestamp="2026-12-29T11:24:44" hostname="host">
    <testcase classname="cart.bats" name="adds" time="0.009" />
    <testcase classname="cart.bats" name="rounds" time="0.009">
        <failure type="failure">(in test file cart.bats, line 2)
  `@test &quot;rounds&quot; { false; }&#39; failed</failure>
    </testcase>
    <testcase classname="cart.bats" name="ships" time="0">
        <skipped></skipped>
    </testcase>

</testsuite>
</testsuites>
