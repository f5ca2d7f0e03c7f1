from podpath.cli.main import script

script()
