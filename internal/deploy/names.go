package deploy

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var wordPattern = regexp.MustCompile(`[a-z0-9]+`)

// wordsOf splits a path such as env/eu-prod.tfvars into its words.
func wordsOf(path string) []string { return wordPattern.FindAllString(strings.ToLower(path), -1) }

// stages holds the words that name a stage, each with its usual spelling.
var stages = map[string]string{
	"prod": "prod", "prd": "prod", "production": "prod", "preprod": "preprod", "nonprod": "nonprod",
	"stage": "staging", "staging": "staging", "stg": "staging", "dev": "dev", "development": "dev",
	"qa": "qa", "uat": "uat", "test": "test", "sandbox": "sandbox",
}

// stageOf is the last stage that a path names, or "".
func stageOf(path string) (stage string) {
	for _, word := range wordsOf(path) {
		stage = cmp.Or(stages[word], stage)
	}
	return stage
}

// inOtherStages reports whether two paths name different stages, as dev.tfvars and live/prod do.
func inOtherStages(a, b string) bool {
	return stageOf(a) != "" && stageOf(b) != "" && stageOf(a) != stageOf(b)
}

// isSampleFile recognises example.tfvars and terraform.sample.tfvars.
func isSampleFile(path string) bool {
	return slices.ContainsFunc(wordsOf(filepath.Base(path)), func(word string) bool {
		return word == "example" || word == "sample" || word == "template"
	})
}
