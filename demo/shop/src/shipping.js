export function shipping(totalCents) {
  return totalCents >= 5000 ? 0 : 499;
}
