package spell

import (
	"math"
	"strconv"
	"strings"
)

// currencies are the signs that may stand before or after an amount. One that ends or begins another comes after it.
var currencies = [...]string{
	"US$", "R$", "A$", "C$", "$", "£", "¥", "₹", "€", "₩", "₽", "₺", "₪", "₫", "₱", "฿", "₴", "₦", "zł", "Kč", "kr.",
	"kr", "Ft", "lei", "USD", "EUR", "GBP", "CHF", "JPY", "CAD", "AUD", "INR", "SEK", "NOK", "DKK", "PLN",
}

// Each currency needs a bit of Forms.
const _ = firstCurrency << (len(currencies) - 1)

// pointCurrencies are those in which 1,200 is surely twelve hundred.
const pointCurrencies = " US$ A$ $ £ ¥ ₹ "

// OneCurrency reports whether the values are numbers, and no two have different currencies.
func (f Forms) OneCurrency() bool { return f&anyCurrency != 0 }

// IsAmount reports whether a text is a finite number in some notation.
func IsAmount(s string) bool { return splitAmount(Trim(s)).forms() != 0 }

// Approximate reads an amount in a notation, and counts the digits of its fraction.
func Approximate(s string, notation Forms) (value float64, scale int, ok bool) {
	if coef, scale, ok := Scaled(s); ok && (scale == 0 || notation != European) {
		return float64(coef) / math.Pow10(scale), scale, true
	} else if ok && scale != 3 { // its point is no mark between thousands
		return 0, 0, false
	}
	a := splitAmount(s)
	if a.forms()&notation == 0 {
		return 0, 0, false
	}
	plain := string(appendPlain(nil, a.digits, notation))
	value, err := strconv.ParseFloat(plain, 64)
	if a.negative() {
		value = -value
	}
	_, fraction, _ := strings.Cut(plain, ".")
	return value, len(fraction), err == nil
}

// amount is a number as people type it, such as +5, -$9.00, (25.00) or 45,50- €.
type amount struct {
	// digits is what is left inside the sign and the currency.
	digits string
	// sign is '+', '-', 0 for none, or '(' for brackets or a minus behind.
	sign byte
	// currency is a place in currencies, or -1.
	currency int
}

// splitAmount takes off one sign and one currency, in either order.
func splitAmount(s string) amount {
	a := amount{digits: s, currency: -1}
	a.cutSign()
	a.cutCurrency()
	a.cutSign()
	if a.digits == "" && a.currency >= 0 && strings.Contains(s, "-") { // an accountant's zero, as in $ -
		a.digits, a.sign = "0", 0
	}
	return a
}

func (a *amount) cutSign() {
	switch s := a.digits; {
	case a.sign != 0 || len(s) < 2:
		return
	case s[0] == '+' || s[0] == '-':
		a.sign, a.digits = s[0], s[1:]
	case strings.HasPrefix(s, printedMinus):
		a.sign, a.digits = '-', s[len(printedMinus):]
	case s[0] == '(' && s[len(s)-1] == ')':
		a.sign, a.digits = '(', s[1:len(s)-1]
	case s[len(s)-1] == '-':
		a.sign, a.digits = '(', s[:len(s)-1]
	case s[len(s)-1] == '+' && strings.LastIndexAny(s, ".,") == len(s)-len(".00+") && len(s) > len(".00+"): // 18+ is an age
		a.sign, a.digits = '+', s[:len(s)-1]
	}
}

func (a *amount) cutCurrency() {
	s := a.digits
	if s == "" || isDigit(s[0]) && isDigit(s[len(s)-1]) {
		return
	}
	for i, sign := range currencies {
		rest, found := strings.CutPrefix(s, sign)
		if !found {
			rest, found = strings.CutSuffix(s, sign)
		}
		if found {
			a.currency, a.digits = i, strings.Trim(rest, " \u00a0\u202f")
			return
		}
	}
}

func (a amount) negative() bool { return a.sign == '-' || a.sign == '(' }

func (a amount) forms() Forms {
	if a.digits == "" || a.digits[0] == '-' {
		return 0
	}
	forms := Number(a.digits)
	if forms == 0 {
		forms = groupedNumber(a.digits)
	}
	switch {
	case forms == 0:
		return 0
	case a.currency >= 0:
		return a.ofMoney(forms)
	case a.sign == '+' && forms&(integer|wholeInEuropean) != 0 && forms&noPoint != 0:
		forms |= codeLike
	case a.sign == '(' && forms&integer != 0:
		forms |= wordy
	}
	return forms | anyCurrency
}

// ofMoney adds what a currency shows: the value is no list, and some currencies tell the decimal mark.
func (a amount) ofMoney(forms Forms) Forms {
	switch {
	case forms.showsDecimalComma():
		forms &^= noPoint
	case forms&anyNotation == English|European && strings.Contains(pointCurrencies, " "+currencies[a.currency]+" "):
		forms &^= European | ambiguousMark
	}
	return forms | firstCurrency<<a.currency
}
