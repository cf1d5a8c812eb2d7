package column

// Number is the text of a number, taken apart.
type Number struct {
	Negative        bool
	Whole, Fraction string
	Exponent        int
}

// maxExponent is beyond every type's range; larger exponents are held to it.
const maxExponent = 1 << 28

// ScanNumber reads the number at the start of text: a sign, digits with an
// optional point, and an optional exponent. It returns the bytes used, which
// are none when there is no number.
func ScanNumber(text string) (n Number, used int) {
	at := 0
	n.Negative = scanSign(text, &at)
	n.Whole = scanDigits(text, &at)
	if at < len(text) && text[at] == '.' {
		at++
		n.Fraction = scanDigits(text, &at)
	}
	if n.Whole == "" && n.Fraction == "" {
		return Number{}, 0
	}
	used = at
	if at == len(text) || text[at]|0x20 != 'e' {
		return n, used
	}
	at++
	negative := scanSign(text, &at)
	digits := scanDigits(text, &at)
	if digits == "" {
		return n, used
	}
	for i := range len(digits) {
		n.Exponent = min(n.Exponent*10+int(digits[i]-'0'), maxExponent)
	}
	if negative {
		n.Exponent = -n.Exponent
	}
	return n, at
}

func scanSign(text string, at *int) (negative bool) {
	if *at < len(text) && (text[*at] == '-' || text[*at] == '+') {
		*at++
		return text[*at-1] == '-'
	}
	return false
}

func scanDigits(text string, at *int) string {
	start := *at
	for *at < len(text) && text[*at]-'0' <= 9 {
		*at++
	}
	return text[start:*at]
}

// Scaled returns n's digits at that scale, rounded half away from zero. It
// reports whether no digit was lost, and whether they fit MaxPrecision.
func (n Number) Scaled(scale int) (digits Int128, exact, fits bool) {
	kept := len(n.Whole) + n.Exponent + scale
	exact = true
	seen, roundUp := 0, false
	for _, part := range [2]string{n.Whole, n.Fraction} {
		for i := range len(part) {
			digit := int64(part[i] - '0')
			if seen < kept {
				if !digits.HasDigits(MaxPrecision - 1) {
					return Int128{}, false, false
				}
				digits, _ = digits.Mul(Wide(10))
				digits, _ = digits.Add(Wide(digit))
			} else {
				exact = exact && digit == 0
				roundUp = roundUp || seen == kept && digit >= 5
			}
			seen++
		}
	}
	if roundUp {
		digits, _ = digits.Add(Wide(1))
	}
	digits, fits = digits.Shift(max(kept-seen, 0))
	if n.Negative {
		digits = digits.Neg()
	}
	return digits, exact, fits && digits.HasDigits(MaxPrecision)
}

// parsePlain is the fast path for the commonest numbers: an optional minus, at
// most 18 digits once scaled, and no more decimals than the scale.
func parsePlain(text string, scale int) (int64, bool) {
	negative := len(text) > 1 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	var n int64
	at := 0
	for ; at < len(text) && text[at]-'0' <= 9; at++ {
		n = n*10 + int64(text[at]-'0')
	}
	if at == 0 || at+scale > narrowPrecision {
		return 0, false
	}
	if at < len(text) {
		decimals := text[at+1:]
		if text[at] != '.' || len(decimals) > scale {
			return 0, false
		}
		for i := range len(decimals) {
			if decimals[i]-'0' > 9 {
				return 0, false
			}
			n = n*10 + int64(decimals[i]-'0')
		}
		scale -= len(decimals)
	}
	n *= int64(powersOfTen[scale].Lo)
	if negative {
		n = -n
	}
	return n, true
}
