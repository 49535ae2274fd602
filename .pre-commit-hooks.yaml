# Both hooks run serially, because a fix can span the files of several modules.
- id: tf-fixkeys
  name: tf-fixkeys
  description: Apply the safe fixes to fragile for_each keys.
  entry: tf-fixkeys
  language: golang
  files: (^|/)[^./][^/]*\.(tf|tofu)(\.json)?$
  require_serial: true

- id: tf-fixkeys-check
  name: tf-fixkeys --check
  description: Fail on fragile for_each keys, and change nothing.
  entry: tf-fixkeys --check
  language: golang
  files: (^|/)[^./][^/]*\.(tf|tofu)(\.json)?$
  require_serial: true
