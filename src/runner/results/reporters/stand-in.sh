# Shared by the scripts that stand in for a program on PATH. They lie in bin/, beside this file.
folder=${0%/bin/*}

# The PATH on which the real program is found.
real_path=":$PATH:"
while case $real_path in *":$folder/bin:"*) true ;; *) false ;; esac do
  real_path=${real_path%%":$folder/bin:"*}:${real_path#*":$folder/bin:"}
done
real_path=${real_path#:}
real_path=${real_path%:}

# A script may set the report's first line, and have the exit code passed on whatever gate would like.
heading= tells_exit=

# report PROGRAM ARGUMENT...: runs a test runner, copies its output to a report, and ends this script.
report() {
  file=$(mktemp "$folder/report-XXXXXX") || exit
  [ -z "$heading" ] || echo "$heading" >"$file"
  # Tests that start the same program get the real one.
  PATH=$real_path
  { "$@" 2>&1; echo $? >"$file.exit"; } | tee -a "$file"
  read -r code <"$file.exit" && rm "$file.exit" && printf '\nplangate: exit %s\n' "$code" >>"$file" || exit
  [ ! -e "$folder/keep-going" ] || [ -n "$tells_exit" ] || exit 0
  exit "$code"
}
