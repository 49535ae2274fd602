package deploy

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"
)

var wordPattern = regexp.MustCompile(`[a-z0-9]+`)

// wordsOf splits a path such as env/eu-prod.tfvars into its words.
func wordsOf(path string) []string { return wordPattern.FindAllString(strings.ToLower(path), -1) }

// stages holds the words that name a stage, each with its usual spelling.
var stages = map[string]string{
	"prod": "prod", "prd": "prod", "production": "prod", "preprod": "preprod",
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

// soleStage is the stage that a directory or a file is named for, as in live/prod or dev.tfvars, or
// "". A name such as dev-portal may be that of a service.
func soleStage(path string) (stage string) {
	for name := range strings.FieldsFuncSeq(strings.ToLower(path), func(c rune) bool { return c == '/' || c == '.' }) {
		stage = cmp.Or(stages[name], stage)
	}
	return stage
}

// isShared reports whether a tfvars file is named as a part of every environment, and not as one of its own.
func isShared(path string) bool { return sharedName.MatchString(filepath.Base(path)) }

var sharedName = regexp.MustCompile(`(?i)\b(backend|secrets?|credentials|common|global|shared|tags)\b`)

// isSampleFile recognises example.tfvars, terraform.sample.tfvars and terraform.tfvars.example.
func isSampleFile(path string) bool { return sampleFile.MatchString(filepath.Base(path)) }

var sampleFile = regexp.MustCompile(`(?i)(^|[._-])(example|sample|template|dist|bak)(\.tf[a-z]+)?(\.json)?$`)
