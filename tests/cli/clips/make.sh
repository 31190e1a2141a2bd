#!/bin/sh
# Writes one rising tone in several formats, beside this file. Needs SoX with its MP3 support.
set -eu
cd "$(dirname "$0")"
sox -R -n -r 8000 -b 16 rise.wav synth 0.4 sine 600:1500 gain -8
sox -R rise.wav rise.flac
sox -R rise.wav rise.aiff
sox -R rise.wav -r 16000 rise.ogg
sox -R rise.wav -r 44100 -c 2 rise.mp3
sox -R rise.wav -r 22050 -c 2 -b 24 rise-stereo.flac
