# Runs irace on the files in a folder. Each run is a line to stdout, answered by a cost on stdin.
arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
answers <- file("stdin", open = "r")

send <- function(...) {
  cat(..., "\n")
  flush(stdout())
}

values_of <- function(configuration) {
  vapply(configuration, function(value) as.character(value), "")
}

run_in_python <- function(experiment, scenario) {
  send("run", experiment$instance, experiment$seed,
       values_of(experiment$configuration[scenario$parameters$names]))
  list(cost = as.numeric(readLines(answers, n = 1)))
}

# With the default of 4 digits, a range could not start at 0.00005.
parameters <- irace::readParameters("parameters.txt", digits = 10)
elites <- irace::irace(list(
  parameters = parameters,
  instances = readLines("instances.txt"),
  configurationsFile = if (file.exists("baseline.txt")) "baseline.txt" else "",
  targetRunner = run_in_python,
  maxExperiments = as.integer(arguments[2]),
  seed = as.integer(arguments[3]),
  deterministic = as.logical(arguments[4]),
  testType = arguments[5],
  logFile = "",
  quiet = TRUE
))
send("winner", values_of(elites[1, parameters$names]))
