package function

// Leakproof reports whether a call reveals its arguments only through its result, and so may run on rows that the user
// must not see. It must never fail, and its result must have a fixed size: otherwise running out of memory could reveal
// an argument.
func (f *Function) Leakproof() bool {
	return f.NeverFails && f.Volatility != Volatile && f.Result.Size() > 0
}
