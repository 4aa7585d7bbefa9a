package textual

// QuoteIdentifier is quote_ident, for those who write SQL.
func QuoteIdentifier(s string) string { return quoteIdentifier(s) }

// QuoteLiteral is quote_literal, for those who write SQL.
func QuoteLiteral(s string) string { return quoteLiteral(s) }
