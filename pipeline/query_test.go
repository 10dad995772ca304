package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sieveline/sieveline/internal/s3test"
	"github.com/sieveline/sieveline/internal/testenv"
)

// query returns the rows of a result as CSV. DuckDB is given a home in which it has
// the installed extensions, downloads no others, and finds none of the user's secrets.
func query(t *testing.T, store, sql string, flags ...string) string {
	t.Helper()
	// Only duckdb.org serves a build of httpfs that DuckDB accepts, so CI cannot require it.
	load := exec.Command(testenv.Program(t, "duckdb"), "-c", "SET autoinstall_known_extensions = false; LOAD httpfs")
	if strings.HasPrefix(store, "s3://") && load.Run() != nil {
		t.Skip("needs DuckDB's extension httpfs")
	}
	home, own := t.TempDir(), filepath.Join(os.Getenv("HOME"), ".duckdb")
	if _, err := os.Stat(own); err == nil {
		must(t, os.Mkdir(filepath.Join(home, ".duckdb"), 0o777))
		must(t, os.Symlink(filepath.Join(own, "extensions"), filepath.Join(home, ".duckdb", "extensions")))
	}
	must(t, os.WriteFile(filepath.Join(home, ".duckdbrc"), []byte("SET autoinstall_known_extensions = false;\n"), 0o666))
	p := newProcess(t.Context(), append([]string{"query", "--csv", "--store", store, sql}, flags...)...)
	p.Env = append(p.Env, "HOME="+home)
	if err := p.Run(); err != nil {
		t.Fatalf("%v\n%s", err, &p.stderr)
	}
	return strings.Join(strings.Fields(p.stdout.String())[1:], " ")
}

func TestQuery(t *testing.T) {
	for name, store := range map[string]string{"disk": filepath.Join(t.TempDir(), "n=1", "it's"), "s3": s3test.Fake(t).Location("n=1/it's")} {
		t.Run(name, func(t *testing.T) {
			testenv.Program(t, "duckdb")
			startTiny(t, store).contents(t)
			startTiny(t, store, "--set", "seed=2").contents(t)
			for _, c := range []struct {
				sql, want string
				flags     []string
			}{
				{"select max(n) as n, min(param_seed) as seed from Labels.labels", "7999,2", nil},
				{"select sum(count) as n, min(param_seed) as seed from metrics.confusion", "4000,1", []string{"--run", "latest~1"}},
				{"select param_seed, run_status from metrics.metrics where metric = 'auc' order by started_at, run_id", "1,complete 2,complete", []string{"--all-runs"}},
				{"select count(distinct schema_name) as n from duckdb_views() where not internal", "6", nil},
			} {
				if got := query(t, store, c.sql, c.flags...); got != c.want {
					t.Errorf("%s: got %s, want %s", c.sql, got, c.want)
				}
			}
		})
	}
}

// A script stands in for DuckDB here, and prints its arguments, the file that it is to read, and one variable.
func TestQueryPassesCredentialsInTheEnvironmentAlone(t *testing.T) {
	server, folder := s3test.Fake(t), t.TempDir()
	output(t, "run", tinyFile, "--store", server.Location("store"), "--until", "labels")
	const script = "#!/bin/sh\necho \"$@\"\nfile=${3#.read \\\"}\ncat \"${file%\\\"}\"\necho \"variable $SIEVELINE_S3_SECRET\"\n"
	must(t, os.WriteFile(filepath.Join(folder, "duckdb"), []byte(script), 0o777))
	t.Setenv("PATH", folder+string(os.PathListSeparator)+os.Getenv("PATH"))
	got := output(t, "query", "--store", server.Location("store"), "from labels.labels")
	endpoint := "ENDPOINT '" + strings.TrimPrefix(string(server), "http://") + "', USE_SSL false, URL_STYLE 'path'"
	for _, once := range []string{endpoint, "'s3://experiments/store/objects/sieve-", "variable " + s3test.Secret, s3test.Secret} {
		if strings.Count(got, once) != 1 {
			t.Errorf("want %s once in\n%s", once, got)
		}
	}
}

func TestQueryWithoutDuckDBGivesAHint(t *testing.T) {
	store := t.TempDir()
	output(t, "run", tinyFile, "--store", store, "--until", "labels")
	p := newProcess(t.Context(), "query", "--store", store, "select 1")
	p.Env = append(p.Env, "PATH=")
	if p.Run() == nil || !strings.Contains(p.stderr.String(), "hint: install DuckDB") {
		t.Errorf("got %s", &p.stderr)
	}
}

func TestNotebooks(t *testing.T) {
	t.Parallel()
	python := testenv.Python(t, "nbclient", "ipykernel", "duckdb", "pandas", "matplotlib", "torch")
	store := t.TempDir()
	startSmallPrimes(t, store).contents(t)
	notebooks, err := filepath.Glob("../examples/notebooks/*.ipynb")
	if must(t, err); len(notebooks) == 0 {
		t.Fatal("there are no notebooks")
	}
	const execute = "import sys, nbclient, nbformat\nfor name in sys.argv[1:]: nbclient.execute(nbformat.read(name, 4), cwd='../examples/notebooks')"
	command := exec.Command(python, append([]string{"-c", execute}, notebooks...)...)
	command.Env = append(os.Environ(), "SIEVELINE_RUN="+filepath.Join(store, "latest", "primes"), "PYTHONDONTWRITEBYTECODE=1")
	if text, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
}
