package memory

// NewQueryAccount opens the account of a running query, which has a share of the pool until Close.
// A share of 0 stands for a fair one.
func (p *Pool) NewQueryAccount(share int64) *Account {
	p.queries.Add(1)
	return &Account{pool: p, isQuery: true, share: share}
}

// Share is how much a query may hold before it should spill. Queries divide half of the pool: each may have what the
// others leave, and at least an equal part. The other half is room for buffers to double, and for what cannot spill.
func (a *Account) Share() int64 {
	p := a.pool
	others := p.queried.Load() - a.used.Load()
	fair := max(p.limit/2-others, p.limit/2/max(p.queries.Load(), 1))
	if a.share > 0 {
		return min(a.share, fair)
	}
	return fair
}

// Exceeds reports whether so many more bytes would take the query past its share.
func (a *Account) Exceeds(more int64) bool { return a.used.Load()+more > a.Share() }
