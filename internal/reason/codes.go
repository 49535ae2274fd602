package reason

import "strings"

// Code is reason_code in the JSON output, so it never changes. Each has a line in docs/reasons.md.
type Code string

// RejectsKey reports whether the reason is about one candidate for the key, so that another may do.
func (c Code) RejectsKey() bool { return strings.HasPrefix(string(c), "key-") }

// What a fix does.
const (
	IterateResource Code = "iterate-resource"
	GuardLoop       Code = "guard-loop"
	ChainBlock      Code = "chain-block"
	GuardArgument   Code = "guard-argument"
	AddInstanceKey  Code = "add-instance-key"
	AddAttribute    Code = "add-attribute"
	RemoveTry       Code = "remove-try"
	UseLookup       Code = "use-lookup"
	NewKeys         Code = "new-keys"
	AddMoves        Code = "add-moves"
	MakeSet         Code = "make-set"
	MakeMap         Code = "make-map"
	UnmarkKeys      Code = "unmark-keys"
	UnmarkCondition Code = "unmark-condition"
)

// The files stand in the way.
const (
	CommentWouldBeLost  Code = "comment-would-be-lost"
	JSONFile            Code = "json-file"
	OverriddenBlock     Code = "overridden-block"
	UnreadableFile      Code = "unreadable-file"
	BrokenConfiguration Code = "broken-configuration"
	LeftOut             Code = "left-out"
	EnginesDiffer       Code = "engines-differ"
	SharedFileDiffers   Code = "shared-file-differs"
	FixFailed           Code = "fix-failed"
	PlanDiffers         Code = "plan-differs"
)

// A loop, a block or a reference cannot be rewritten.
const (
	NestedConditions       Code = "nested-conditions"
	BranchDecidesType      Code = "branch-decides-type"
	DependencyWouldBeLost  Code = "dependency-would-be-lost"
	FilterIndexes          Code = "filter-indexes"
	PositionsInTemplate    Code = "positions-in-template"
	LookupByStateKeys      Code = "lookup-by-state-keys"
	IteratorUsedWhole      Code = "iterator-used-whole"
	NameHidden             Code = "name-hidden"
	MapOrSet               Code = "map-or-set"
	ForEachReadsOuterBlock Code = "for-each-reads-outer-block"
	NullNotAllowed         Code = "null-not-allowed"
	GuardWouldHideMistake  Code = "guard-would-hide-mistake"
	InstanceUnclear        Code = "instance-unclear"
	AttributeUnclear       Code = "attribute-unclear"
	TryMayCatch            Code = "try-may-catch"
	CanIsUnknown           Code = "can-is-unknown"
	NoStaticKey            Code = "no-static-key"
	NoCollection           Code = "no-collection"
	ElementsNeedKey        Code = "elements-need-key"
	NullElement            Code = "null-element"
	MixedValues            Code = "mixed-values"
	PositionsUsed          Code = "positions-used"
	ListFromCaller         Code = "list-from-caller"
	SecretInKeys           Code = "secret-in-keys"
	WhichDuplicate         Code = "which-duplicate"
)

// The keys cannot be changed in this code.
const (
	KeysOutsideLoop       Code = "keys-outside-loop"
	KeysGrouped           Code = "keys-grouped"
	KeysCrossModules      Code = "keys-cross-modules"
	KeysMergedInLoop      Code = "keys-merged-in-loop"
	KeysNotFollowed       Code = "keys-not-followed"
	KeysObserved          Code = "keys-observed"
	KeysDisputed          Code = "keys-disputed"
	CountHasNoList        Code = "count-has-no-list"
	ElementsUnknown       Code = "elements-unknown"
	PositionFeedsArgument Code = "position-feeds-argument"
	NoIdentity            Code = "no-identity"
	AddressHasNoNewKey    Code = "address-has-no-new-key"
	DestroyProvisioner    Code = "destroy-provisioner"
	DependencyCycle       Code = "dependency-cycle"
	ModuleInstancesChange Code = "module-instances-change"
	TriggerOnModule       Code = "trigger-on-module"
	TriggerDefersRead     Code = "trigger-defers-read"
	TriggerNotPlannable   Code = "trigger-not-plannable"
	CannotProtect         Code = "cannot-protect"
	EngineTooOld          Code = "engine-too-old"
)

// Some deployment would get no moves.
const (
	CallerUnreadable       Code = "caller-unreadable"
	TooManyCallPaths       Code = "too-many-call-paths"
	TerragruntUnreadable   Code = "terragrunt-unreadable"
	EnvironmentsUnreadable Code = "environments-unreadable"
	RootIsAlsoCalled       Code = "root-is-also-called"
	LooksPublished         Code = "looks-published"
	DeploymentNotCovered   Code = "deployment-not-covered"
	UncommittedEdit        Code = "uncommitted-edit"
	KeysNotDeployed        Code = "keys-not-deployed"
	NeedsValues            Code = "needs-values"
	NeedsWorkspace         Code = "needs-workspace"
	NeedsState             Code = "needs-state"
	OldKeysInvalid         Code = "old-keys-invalid"
	OldKeysNotOffline      Code = "old-keys-not-offline"
)

// The state or the existing moves contradict the re-key.
const (
	StateNotEmpty         Code = "state-not-empty"
	StateUnexplained      Code = "state-unexplained"
	StateOfOtherRoot      Code = "state-of-other-root"
	StateOrderDiffers     Code = "state-order-differs"
	PendingModuleMove     Code = "pending-module-move"
	EnvironmentsConflict  Code = "environments-conflict"
	ExistingMoveConflicts Code = "existing-move-conflicts"
)

// A move is missing, and cannot be written.
const (
	LookAlikes         Code = "look-alikes"
	KeysShifted        Code = "keys-shifted"
	MoveMatchesNothing Code = "move-matches-nothing"
)

// A candidate cannot be the key.
const (
	KeySensitive        Code = "key-sensitive"
	KeyLooksSecret      Code = "key-looks-secret"
	KeyNeedsValues      Code = "key-needs-values"
	KeyNotPlannable     Code = "key-not-plannable"
	KeyNotText          Code = "key-not-text"
	KeyIsContent        Code = "key-is-content"
	KeyNotShownUnique   Code = "key-not-shown-unique"
	KeyDuplicate        Code = "key-duplicate"
	KeyChangesInstances Code = "key-changes-instances"
	KeyUnchanged        Code = "key-unchanged"
	KeyInMergedMap      Code = "key-in-merged-map"
	KeyWasOldKey        Code = "key-was-old-key"
	KeyNamedByMove      Code = "key-named-by-move"
)
