package schema

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v3"

	"github.com/sieveline/sieveline"
)

func asJSON(t *testing.T, value any) any {
	t.Helper()
	text, err := json.Marshal(value)
	if err == nil {
		value, err = jsonschema.UnmarshalJSON(bytes.NewReader(text))
	}
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func validator(t *testing.T) func(text string) error {
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("pipeline.json", asJSON(t, JSON())); err != nil {
		t.Fatal(err)
	}
	schema, err := compiler.Compile("pipeline.json")
	if err != nil {
		t.Fatal(err)
	}
	return func(text string) error {
		var file any
		if err := yaml.Unmarshal([]byte(text), &file); err != nil {
			t.Fatal(err)
		}
		return schema.Validate(asJSON(t, file))
	}
}

func TestSchemaAcceptsTheExamples(t *testing.T) {
	validate := validator(t)
	for _, example := range sieveline.Examples() {
		if err := validate(string(example.Pipeline)); err != nil {
			t.Errorf("%s: %v", example.Name, err)
		}
	}
}

func TestSchemaChecksSettings(t *testing.T) {
	validate := validator(t)
	for settings, valid := range map[string]bool{
		"network: mlp, positive_weight: balanced, steps: 2^10, optimizer: sgd": true,
		"network: {kind: mlp, width: $w}, class_weights: {a: 2}, rows: null":   true,
		"network: mlp, class_weights: {balanced: true}":                        false,
		"network: mpl":                         false,
		"network: {kind: mlp, window: 3}":      false,
		"network: mlp, epoch: 3":               false,
		"network: mlp, steps: many":            false,
		"network: mlp, resample: 2":            false,
		"network: mlp, rows: 100":              false,
		"network: mlp, optimizer: {decay: no}": false,
		"seed: 1":                              false,
	} {
		if err := validate("stages: {m: {kind: train, input: e, target: n, " + settings + "}}"); (err == nil) != valid {
			t.Errorf("%s: %v", settings, err)
		}
	}
}

func TestReferencePageIsCurrent(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference.md")
	if err != nil || string(page) != Reference() {
		t.Errorf("docs/reference.md is stale (%v): run go run ./pipeline schema --markdown > docs/reference.md", err)
	}
}
