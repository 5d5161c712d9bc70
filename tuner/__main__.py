from tuner.cli import main

main(prog_name="tune")
