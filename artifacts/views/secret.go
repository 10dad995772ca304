package views

import (
	"fmt"
	"strings"

	"github.com/sieveline/sieveline/artifacts/bucket"
)

// Secret returns the statement that lets DuckDB's shell read below an s3:// prefix, and the
// environment that it needs. The credentials are in the environment only, so they are neither
// written to a file nor quoted in an error.
func Secret(scope string, access bucket.Access) (statement string, env []string) {
	options := []string{"TYPE s3", "SCOPE " + Literal(scope), "REGION " + Literal(access.Region)}
	if scheme, host, custom := strings.Cut(access.Endpoint, "://"); custom {
		options = append(options, "ENDPOINT "+Literal(strings.TrimSuffix(host, "/")), fmt.Sprint("USE_SSL ", scheme == "https"))
	}
	if access.PathStyle {
		options = append(options, "URL_STYLE 'path'")
	}
	for _, secret := range [][2]string{{"KEY_ID", access.KeyID}, {"SECRET", access.Secret}, {"SESSION_TOKEN", access.SessionToken}} {
		variable := "SIEVELINE_S3_" + secret[0]
		options, env = append(options, fmt.Sprintf("%s getenv(%s)", secret[0], Literal(variable))), append(env, variable+"="+secret[1])
	}
	// Some builds of DuckDB load httpfs only if told to.
	return "SET autoload_known_extensions = true;\nCREATE OR REPLACE SECRET sieveline (" + strings.Join(options, ", ") + ");\n", env
}
