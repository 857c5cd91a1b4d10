from skstance.cli import main

main(prog_name="skstance")
