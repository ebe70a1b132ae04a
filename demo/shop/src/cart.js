/** Prices are in cents. */
export function total(items) {
  return items.map((item) => item.price * item.quantity).reduce((sum, cents) => sum + cents);
}
