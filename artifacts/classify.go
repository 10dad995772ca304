package artifacts

import (
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/sieveline/sieveline/artifacts/bucket"
)

// role is what a file below objects/ is for. Anything that the store would not have written is
// foreign, and is never deleted.
type role int

const (
	roleForeign role = iota
	roleManifest
	roleReceipt
	roleTable
	roleDamageNote
	roleLink
	roleUnfinished
)

type objectFile struct {
	ref  Ref
	role role
}

var objectPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^objects/([^/]+)-([^/-]+)/(0|[1-9]\d{0,8})/(?:` +
		`(manifest\.json)|` +
		`(receipts/[^/]+\.json)|` +
		`([0-9a-f]{16}/[^/]+/[^/]+\.parquet)|` +
		`([0-9a-f]{16}/[^/]+/[^/]+\.parquet\.damaged)|` +
		`(tables/[^/]+/part-\d+\.parquet))$`)
})

func classify(key string) objectFile {
	unfinished := false
	if strings.HasSuffix(key, ".tmp") {
		key, unfinished = bucket.Unfinished(key)
	}
	match := objectPattern().FindStringSubmatch(key)
	if match == nil {
		return objectFile{}
	}
	generation, _ := strconv.Atoi(match[3])
	file := objectFile{ref: Ref{Kind: match[1], Key: match[2], Generation: generation}, role: roleUnfinished}
	for i, group := range match[4:] {
		if group != "" && !unfinished {
			file.role = roleManifest + role(i)
		}
	}
	return file
}
