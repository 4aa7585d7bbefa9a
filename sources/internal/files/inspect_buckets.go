package files

import (
	"context"
	"path"
	"regexp"
	"slices"

	"github.com/pail/pail/internal/layout"
	"github.com/pail/pail/internal/types"
	"github.com/pail/pail/internal/vector"
	"github.com/pail/pail/sources/internal/fileoptions"
	"github.com/pail/pail/sources/internal/hivetype"
)

// maxBucketGuesses bounds the lists of keys of one length that are tried with one hash.
const maxBucketGuesses = 200_000

var sparkBucketName = regexp.MustCompile(`_\d{5,6}(\.|$)`)

// bucketKey is a column, hashed as some type.
type bucketKey struct {
	column int
	typ    types.Type
	// stated is what hive_types must say of the column for that. It has no name if nothing need be said.
	stated hivetype.Type
}

// bucketGuess is a list of keys that no row has refuted yet.
//
// A row's hash less its file's number is a multiple of the number of buckets.
// So that number is the greatest common divisor of those differences, and for
// the wrong keys a few rows bring the divisor down to 1.
type bucketGuess struct {
	keys    []*bucketKey
	divisor int64
}

// bucketSearch looks for the keys of one hash, among lists of growing length.
type bucketSearch struct {
	*fileTable
	hash       fileoptions.BucketHash
	columns    []int
	candidates []*bucketKey
	lists      [][]*bucketKey
	// The number of buckets must be above highest, and at most limit.
	highest, limit int64
}

// possibleHashes are those by whose writers all the files are named. Spark names the files of a Hive table in both ways.
func (t *fileTable) possibleHashes() (hashes []fileoptions.BucketHash) {
	if !slices.ContainsFunc(t.files, func(f *dataFile) bool { return !sparkBucketName.MatchString(path.Base(f.stored.Path)) }) {
		hashes = append(hashes, fileoptions.SparkBuckets)
	}
	// Hive numbers the files of any table, so one number alone means nothing.
	numbers := map[int]bool{}
	for _, f := range t.files {
		numbers[fileoptions.HiveBuckets1.NumberOf(f.stored)] = true
	}
	if !numbers[fileoptions.NoBucket] && len(numbers) > 1 {
		hashes = append(hashes, fileoptions.HiveBuckets1, fileoptions.HiveBuckets2)
	}
	return hashes
}

// findBuckets returns the fewest keys that give every row's bucket by one of the hashes, or none.
func (t *fileTable) findBuckets(ctx context.Context, hashes []fileoptions.BucketHash) (fileoptions.BucketHash, bucketGuess, error) {
	var searches []*bucketSearch
	for _, hash := range hashes {
		searches = append(searches, t.newBucketSearch(hash))
	}
	for {
		if searches = slices.DeleteFunc(searches, (*bucketSearch).exhausted); len(searches) == 0 {
			return 0, bucketGuess{}, nil
		}
		for _, s := range searches {
			if found, err := s.tryLongerLists(ctx); found.keys != nil || err != nil {
				return s.hash, found, err
			}
		}
	}
}

func (t *fileTable) newBucketSearch(hash fileoptions.BucketHash) *bucketSearch {
	s := &bucketSearch{fileTable: t, hash: hash, lists: [][]*bucketKey{nil}, highest: 1, limit: fileoptions.MaxBuckets}
	for _, f := range t.files {
		s.highest = max(s.highest, int64(hash.NumberOf(f.stored)))
	}
	if hash != fileoptions.SparkBuckets {
		// Hive's first hash of an integer is the integer, so a column with few values can fit a large count by chance.
		s.limit = min(s.limit, 2*(s.highest+1))
	}
	for _, column := range t.storedColumns(layout.SparkHashable) {
		if keys := s.keysOf(column); keys != nil {
			s.columns, s.candidates = append(s.columns, column), append(s.candidates, keys...)
		}
	}
	return s
}

// keysOf returns the ways in which a column may have been hashed. Its own type does not tell some of Hive's apart.
func (s *bucketSearch) keysOf(column int) (keys []*bucketKey) {
	const longestVarchar = 65535
	c := s.fileTable.columns[column]
	if s.hash == fileoptions.SparkBuckets {
		return []*bucketKey{{column: column, typ: c.Type}}
	}
	if t, known := s.hash.KeyType(c, s.options.HiveTypes); known {
		keys = append(keys, &bucketKey{column: column, typ: t})
	}
	switch {
	case s.options.HiveTypes.Children != nil:
	case s.hash == fileoptions.HiveBuckets1 && c.Type == types.Text:
		keys = append(keys, &bucketKey{column, types.Varchar, hivetype.Type{Name: c.Name, Kind: hivetype.Varchar, Length: longestVarchar}})
	case s.hash == fileoptions.HiveBuckets2 && c.Type == types.Int2:
		keys = append(keys, &bucketKey{column, layout.HiveTinyInt, hivetype.Type{Name: c.Name, Kind: hivetype.TinyInt}})
	}
	return keys
}

func (s *bucketSearch) exhausted() bool {
	return len(s.lists) == 0 || len(s.lists)*len(s.candidates) > maxBucketGuesses
}

// tryLongerLists tests the lists that have one more key, and returns the first that holds of every row, or none.
func (s *bucketSearch) tryLongerLists(ctx context.Context) (_ bucketGuess, err error) {
	s.lists = longerLists(s.lists, s.candidates)
	guesses := make([]bucketGuess, len(s.lists))
	for i := range s.lists {
		guesses[i].keys = s.lists[i]
	}
	for i := 0; i < len(s.files) && len(guesses) > 0; i++ {
		if guesses, err = s.test(ctx, s.files[i], guesses); err != nil {
			return bucketGuess{}, err
		}
	}
	// A greater divisor means that the keys have too few values to tell.
	if i := slices.IndexFunc(guesses, func(g bucketGuess) bool { return 0 < g.divisor && g.divisor <= s.limit }); i >= 0 {
		return guesses[i], nil
	}
	return bucketGuess{}, nil
}

// longerLists extends each list by each key whose column it lacks.
func longerLists(lists [][]*bucketKey, keys []*bucketKey) (longer [][]*bucketKey) {
	for _, list := range lists {
		for _, key := range keys {
			if !slices.ContainsFunc(list, func(k *bucketKey) bool { return k.column == key.column }) {
				longer = append(longer, append(slices.Clip(list), key))
			}
		}
	}
	return longer
}

// test returns the guesses that leave room for the highest bucket, after one more file.
func (s *bucketSearch) test(ctx context.Context, f *dataFile, guesses []bucketGuess) ([]bucketGuess, error) {
	// A few rows come first, as they refute nearly every guess.
	const few = 16
	bucket, hashes := int64(s.hash.NumberOf(f.stored)), make([]uint32, vector.MaxRows)
	err := s.eachBatch(ctx, f, s.columns, func(b *batch) (bool, error) {
		for _, rows := range []vector.Selection{vector.All(min(few, b.rows)), vector.All(b.rows)} {
			for i := range guesses {
				g := &guesses[i]
				columns, keyTypes := g.columnsAndTypes()
				keys, err := b.vectors(columns)
				if err != nil {
					return false, err
				}
				layout.NewHasher(s.hash.Family(), keyTypes).Hashes(keys, rows, hashes)
				for _, hash := range hashes[:len(rows)] {
					g.divisor = gcd(int64(int32(hash))-bucket, g.divisor)
				}
			}
			guesses = slices.DeleteFunc(guesses, func(g bucketGuess) bool { return 0 < g.divisor && g.divisor <= s.highest })
		}
		return len(guesses) > 0, nil
	})
	return guesses, err
}

func (g *bucketGuess) columnsAndTypes() (columns []int, keyTypes []types.Type) {
	for _, key := range g.keys {
		columns, keyTypes = append(columns, key.column), append(keyTypes, key.typ)
	}
	return columns, keyTypes
}

// hiveTypes is the value that the option of that name needs, or empty.
func (g *bucketGuess) hiveTypes() string {
	all := hivetype.Type{Kind: hivetype.Struct}
	for _, key := range g.keys {
		if key.stated.Name != "" {
			all.Children = append(all.Children, key.stated)
		}
	}
	if all.Children == nil {
		return ""
	}
	return all.String()
}

func gcd(a, b int64) int64 {
	for b != 0 {
		a, b = b, a%b
	}
	return max(a, -a)
}
