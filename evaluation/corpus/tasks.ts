// Issues that several cases share.

export const FREE_SHIPPING = `# An order of exactly $50 is charged for shipping

The site promises free shipping from $50, but a cart of exactly that amount pays.

- [ ] Orders of $50 or more ship free
- [ ] Smaller orders still pay
`;

export const SEPARATORS = `# Large amounts are hard to read

Receipts should group thousands with commas, whatever the amount.
`;

export const COUPONS = `# Load coupons from a file

Add a function that reads a JSON file of coupon codes and their percentages.
A missing or malformed file must be reported, so that we never open the shop without its coupons.
`;
