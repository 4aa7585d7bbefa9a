package files

import (
	"context"
	"regexp"
	"slices"

	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
)

// maxBucketGuesses bounds the lists of keys of one length that are tried.
const maxBucketGuesses = 200_000

var sparkBucketName = regexp.MustCompile(`_\d{5,6}(\.|$)`)

// bucketGuess is a list of keys that no row has refuted yet.
//
// A row's hash less its file's number is a multiple of the number of buckets.
// So that number is the greatest common divisor of those differences, and for
// the wrong keys a few rows bring the divisor down to 1.
type bucketGuess struct {
	keys    []int
	divisor int64
}

// findBuckets returns the fewest keys that give every row's bucket, or none.
func (t *fileTable) findBuckets(ctx context.Context) (keys []int, count int, err error) {
	columns, highest := t.storedColumns(layout.SparkHashable), int64(1)
	for _, f := range t.files {
		highest = max(highest, int64(bucketNumber(f.stored)))
	}
	for lists := [][]int{nil}; len(lists) > 0 && len(lists)*len(columns) <= maxBucketGuesses; {
		lists = longerLists(lists, columns)
		guesses := make([]bucketGuess, len(lists))
		for i := range lists {
			guesses[i].keys = lists[i]
		}
		for i := 0; i < len(t.files) && len(guesses) > 0; i++ {
			if guesses, err = t.testBuckets(ctx, t.files[i], columns, guesses, highest); err != nil {
				return nil, 0, err
			}
		}
		// A greater divisor means that the keys have too few values to tell.
		if i := slices.IndexFunc(guesses, func(g bucketGuess) bool { return 0 < g.divisor && g.divisor <= maxBuckets }); i >= 0 {
			return guesses[i].keys, int(guesses[i].divisor), nil
		}
	}
	return nil, 0, nil
}

// longerLists extends each list by each column that it lacks.
func longerLists(lists [][]int, columns []int) (longer [][]int) {
	for _, list := range lists {
		for _, column := range columns {
			if !slices.Contains(list, column) {
				longer = append(longer, append(slices.Clip(list), column))
			}
		}
	}
	return longer
}

// testBuckets returns the guesses that leave room for the highest bucket, after one more file.
func (t *fileTable) testBuckets(ctx context.Context, f *dataFile, columns []int, guesses []bucketGuess, highest int64) ([]bucketGuess, error) {
	// A few rows come first, as they refute nearly every guess.
	const few = 16
	bucket, hashes := int64(bucketNumber(f.stored)), make([]uint32, vector.MaxRows)
	err := t.eachBatch(ctx, f, columns, func(b *batch) (bool, error) {
		for _, rows := range []vector.Selection{vector.All(min(few, b.rows)), vector.All(b.rows)} {
			for i := range guesses {
				g := &guesses[i]
				keys, err := b.vectors(g.keys)
				if err != nil {
					return false, err
				}
				layout.NewSparkHasher(t.typesOf(g.keys)).Hashes(keys, rows, hashes)
				for _, hash := range hashes[:len(rows)] {
					g.divisor = gcd(int64(int32(hash))-bucket, g.divisor)
				}
			}
			guesses = slices.DeleteFunc(guesses, func(g bucketGuess) bool { return 0 < g.divisor && g.divisor <= highest })
		}
		return len(guesses) > 0, nil
	})
	return guesses, err
}

func (t *fileTable) typesOf(columns []int) []types.Type {
	all := make([]types.Type, len(columns))
	for i, column := range columns {
		all[i] = t.columns[column].Type
	}
	return all
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}
