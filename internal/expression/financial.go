package expression

import "math"

func financialFunctions() []function {
	const unsolved = "no finite number balances these payments, of which those paid out must be negative"
	return []function{
		{"FV(rate, terms, payment [, present [, atStart]])", "The future value of an annuity. " +
			"In all five, money paid out is negative, `rate` is for one term, and a true `atStart` " +
			"moves payments to the start of each term.", ofDoubles(unsolved, futureValue)},
		{"PV(rate, terms, payment [, future [, atStart]])", "The present value.", ofDoubles(unsolved, presentValue)},
		{"PMT(rate, terms, present [, future [, atStart]])", "The payment for each of a positive number of terms.",
			ofDoubles("the terms must be positive, and the rate above -1", paymentPerTerm)},
		{"NPER(rate, present, payment [, future [, atStart]])",
			"The number of terms. The present value comes before the payment.",
			ofDoubles(unsolved, numberOfTerms)},
		{"RATE(terms, payment, present [, future [, atStart]])", "The rate for one term; of several, the nearest to 0.",
			ofDoubles(unsolved, ratePerTerm)},
	}
}

// annuity returns what 1 now, and 1 in each term, have grown to at the end. The
// five functions each solve present*growth + payment*savings + future = 0.
func annuity(rate, terms, atStart float64) (growth, savings float64) {
	if rate == 0 {
		return 1, terms
	}
	exponent := terms * math.Log1p(rate)
	return math.Exp(exponent), math.Expm1(exponent) / rate * earlyInterest(rate, atStart)
}

// earlyInterest is what a payment of 1 is worth at the end of its own term.
func earlyInterest(rate, atStart float64) float64 {
	if atStart != 0 {
		return 1 + rate
	}
	return 1
}

func futureValue(x doubles) float64 {
	rate, terms, payment, present, atStart := x[0], x[1], x[2], x[3], x[4]
	growth, savings := annuity(rate, terms, atStart)
	return -(present*growth + payment*savings)
}

func presentValue(x doubles) float64 {
	rate, terms, payment, future, atStart := x[0], x[1], x[2], x[3], x[4]
	growth, savings := annuity(rate, terms, atStart)
	return -(future + payment*savings) / growth
}

func paymentPerTerm(x doubles) float64 {
	rate, terms, present, future, atStart := x[0], x[1], x[2], x[3], x[4]
	if terms <= 0 {
		return math.NaN()
	}
	growth, savings := annuity(rate, terms, atStart)
	return -(future + present*growth) / savings
}

func numberOfTerms(x doubles) float64 {
	rate, present, payment, future, atStart := x[0], x[1], x[2], x[3], x[4]
	if rate == 0 {
		return -(present + future) / payment
	}
	payment *= earlyInterest(rate, atStart)
	return math.Log((payment-future*rate)/(payment+present*rate)) / math.Log1p(rate)
}

// ratePerTerm steps away from 0, on both sides, until the balance changes sign.
func ratePerTerm(x doubles) float64 {
	terms, payment, present, future, atStart := x[0], x[1], x[2], x[3], x[4]
	balance := func(rate float64) float64 {
		growth, savings := annuity(rate, terms, atStart)
		return present*growth + payment*savings + future
	}
	atZero := balance(0)
	switch {
	case terms <= 0:
		return math.NaN()
	case atZero == 0:
		return 0
	}
	isPast := func(rate float64) bool { return balance(rate)*atZero < 0 }
	const firstStep, stepGrowth, highestRate = 1e-4, 1.5, 1e6
	for near, far := 0.0, firstStep; far < highestRate; near, far = far, far*stepGrowth {
		if isPast(far) {
			return bisect(near, far, isPast)
		}
		if loss := -far / (1 + far); isPast(loss) {
			return bisect(-near/(1+near), loss, isPast)
		}
	}
	return math.NaN()
}

// bisect finds where isPast turns true, between near and far.
func bisect(near, far float64, isPast func(float64) bool) float64 {
	for range 64 {
		if middle := (near + far) / 2; isPast(middle) {
			far = middle
		} else {
			near = middle
		}
	}
	return near
}
