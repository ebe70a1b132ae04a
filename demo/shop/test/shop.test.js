import assert from "node:assert/strict";
import { test } from "node:test";
import { total } from "../src/cart.js";
import { formatPrice } from "../src/price.js";
import { shipping } from "../src/shipping.js";

await test("a cart adds up its items", () => {
  assert.equal(total([{ price: 250, quantity: 2 }]), 500);
});

await test("a price shows its cents", () => {
  assert.equal(formatPrice(1299), "$12.99");
});

await test("small orders pay for shipping, as the carrier's contract requires", () => {
  assert.equal(shipping(1000), 499);
});
