#!/bin/bash
# The batch script of every pod. It holds none of the pod's text: it starts in the job's folder, and reads each
# container's command from files of NUL-separated words, which no shell ever parses. folder.py describes the files.

# However often Slurm or the plugin starts this script for a pod, only one run gets past here.
mkdir claimed 2>/dev/null || exit 1
echo "$SLURM_JOB_ID" >claimed/id

if [[ -f pre-exec ]]; then
    podpath_folder=$PWD
    trap 'exit 1' EXIT # the job must not read as a success if this ends it before any container has run
    source ./pre-exec || exit
    set +eu
    cd "$podpath_folder" || exit
    trap - EXIT
fi

# Becomes the container.
launch() {
    local word command=()
    while IFS= read -r -d '' word; do
        if [[ $(realpath -m -- "$word") != "$word" ]]; then
            echo "podpath: a mount of this container leads through a symbolic link" >&2
            exit 128
        fi
    done <"$1/guarded"
    while IFS= read -r -d '' word; do
        [[ -e $word ]] || mkdir -p -- "$word" || exit 128
    done <"$1/folders"
    while IFS= read -r -d '' word; do export -- "$word"; done <"$1/exports"
    while IFS= read -r -d '' word; do command+=("$word"); done <"$1/command"
    if [[ -n ${CUDA_VISIBLE_DEVICES-} ]]; then export APPTAINERENV_CUDA_VISIBLE_DEVICES=$CUDA_VISIBLE_DEVICES; fi
    umask 022
    exec "${command[@]}" 3<"$1/private"
}

# Notes how long the log is each second, which dates its lines without touching them.
keep_marks() {
    local last='' mark
    while sleep 1; do
        mark=$(stat -c '%s %Y' "$1/log")
        [[ $mark == "$last" ]] || echo "$mark" >>"$1/marks"
        last=$mark
    done
}

# Runs a container and records its start and its exit code.
supervise() {
    local container marker code
    date +%s >"$1/started"
    launch "$1" </dev/null >>"$1/log" 2>&1 &
    container=$!
    echo "$container" >"$1/pid"
    keep_marks "$1" &
    marker=$!
    wait "$container"
    code=$?
    kill "$marker"
    echo "$code $(date +%s)" >"$1/exit.new" && mv "$1/exit.new" "$1/exit"
    return "$code"
}

worst=0
apps=()
sidecars=()
while read -r role name; do
    case $role in
    init)
        supervise "containers/$name" || { worst=$? && break; }
        ;;
    sidecar)
        supervise "containers/$name" &
        sidecars+=("containers/$name")
        until [[ -s containers/$name/pid ]]; do sleep 0.1; done
        ;;
    app)
        supervise "containers/$name" &
        apps+=($!)
        ;;
    esac
done <plan

for app in "${apps[@]}"; do
    wait "$app"
    code=$?
    ((code > worst)) && worst=$code
done
for sidecar in "${sidecars[@]}"; do
    [[ -e $sidecar/exit ]] || kill "$(<"$sidecar/pid")"
done
for sidecar in "${sidecars[@]}"; do
    for ((tenths = 0; tenths < 100; tenths++)); do [[ -e $sidecar/exit ]] || sleep 0.1; done
    [[ -e $sidecar/exit ]] || kill -KILL "$(<"$sidecar/pid")"
done
exit "$worst"
