from perilune.cli.main import run

run()
