package function

// Leakproof reports whether a call tells nothing of its arguments but through its result, and so may meet rows that the
// user must not see. It is declared by NeverFails, with a result of fixed size: one that can be made as large as the
// caller likes could tell of an argument by running out of memory.
func (f *Function) Leakproof() bool {
	return f.NeverFails && f.Volatility != Volatile && f.Result.Size() > 0
}
