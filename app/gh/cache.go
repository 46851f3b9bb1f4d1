package gh

import (
	"github.com/gregjones/httpcache"
	lru "github.com/hashicorp/golang-lru/v2"
)

// All installations together keep at most 32 MB of replies.
const (
	cachedReplies = 1024
	largestCached = 32 << 10
)

type cacheKey struct {
	installation int64
	address      string
}

type cache struct{ replies *lru.Cache[cacheKey, []byte] }

func newCache() *cache {
	replies, _ := lru.New[cacheKey, []byte](cachedReplies) // fails only for a size below one
	return &cache{replies}
}

// of returns the part of the cache that one installation sees.
func (c *cache) of(installation int64) httpcache.Cache { return cacheView{c, installation} }

type cacheView struct {
	*cache
	installation int64
}

func (v cacheView) Get(address string) ([]byte, bool) {
	return v.replies.Get(cacheKey{v.installation, address})
}

func (v cacheView) Set(address string, reply []byte) {
	if len(reply) > largestCached {
		v.Delete(address)
		return
	}
	v.replies.Add(cacheKey{v.installation, address}, reply)
}

func (v cacheView) Delete(address string) { v.replies.Remove(cacheKey{v.installation, address}) }
