import argparse
from pathlib import Path

parser = argparse.ArgumentParser(prog="python -m training")
parser.add_argument("step", choices=["draw", "finder", "spotter"])
parser.add_argument("shards", type=Path, help="the folder of examples")
parser.add_argument("--seed", type=int, default=1)
arguments = parser.parse_args()

if arguments.step == "draw":
    from training.examples import write_shards

    write_shards(arguments.shards, arguments.seed)
elif arguments.step == "finder":
    from training import finder

    finder.train(arguments.shards, arguments.seed)
else:
    from training import spotter

    spotter.train(arguments.shards, arguments.seed)
