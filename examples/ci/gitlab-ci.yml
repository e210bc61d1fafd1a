# Add to .gitlab-ci.yml. Set the variable NATRON_REPOSITORY to where Natron's source is.
validate:
  image: golang:1.26
  before_script:
    - git clone --depth 1 "$NATRON_REPOSITORY" /tmp/natron
    - go -C /tmp/natron install ./cmd/natron
  script:
    - natron validate --format junit > validate.xml || true
    - natron validate
  artifacts:
    when: always
    reports:
      junit: validate.xml
