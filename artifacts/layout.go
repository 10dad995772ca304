package artifacts

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"path"
	"strconv"
	"strings"
	"unicode"
)

const (
	formatKey     = "sieveline.json"
	objectsFolder = "objects"
	runsFolder    = "runs"
	headsFolder   = "heads"
	latestFolder  = "latest"
	tagsFolder    = "tags"
	pinsFolder    = "pins"
	marksFolder   = "marks"

	manifestName = "manifest.json"
	receiptsName = "receipts"
	linksName    = "tables"
	recordName   = "run.json"
	viewsName    = "views.sql"
	reportName   = "report.html"
	damageSuffix = ".damaged"
)

// Ref names one generation of one artifact.
type Ref struct {
	Kind       string `json:"kind"`
	Key        string `json:"key"`
	Generation int    `json:"generation"`
}

func (r Ref) String() string { return r.object() + "/" + strconv.Itoa(r.Generation) }

// object names all the generations of the artifact.
func (r Ref) object() string { return r.Kind + "-" + r.Key }

func (r Ref) folder() string { return path.Join(objectsFolder, r.String()) }

func (r Ref) manifestKey() string { return path.Join(r.folder(), manifestName) }

func (r Ref) receiptKey(name string) string { return path.Join(r.folder(), receiptsName, name+".json") }

func partName(i int) string { return fmt.Sprintf("part-%05d.parquet", i) }

func runFolder(name, id string) string { return path.Join(runsFolder, name, id) }

// runHold is the name under which a run is held or marked, as Ref.object is an artifact's.
func runHold(id string) string { return "run@" + id }

// checkNames refuses what cannot be one step of a path, on disk and on S3 alike.
func checkNames(names ...string) error {
	for _, name := range names {
		if name == "" || len(name) > 200 || name[0] == '.' || strings.ContainsAny(name, `/\`) || strings.ContainsFunc(name, unicode.IsControl) {
			return fmt.Errorf("%q cannot be a name in a store: use 1 to 200 characters, with no slash and no leading dot", name)
		}
	}
	return nil
}

func randomHex(bytes int) string {
	id := make([]byte, bytes)
	rand.Read(id)
	return hex.EncodeToString(id)
}
