#!/bin/sh
# Unpacks the teachers, word vectors and unlabelled text into a work folder, installing nothing.
# Needs Debian 12's package sources and micromamba. Usage: training/fetch.sh WORK
set -eu
mkdir -p "$1"
cd "$1"

unpack() {
    folder=$1
    shift
    mkdir -p "debs/$folder"
    (cd "debs/$folder" && apt-get download "$@")
    for package in "debs/$folder"/*.deb; do dpkg -x "$package" "$folder"; done
}

unpack debian fortunes fortunes-min fortunes-de fortunes-es fortunes-it fortunes-br \
    debian-handbook dict-jargon
unpack code golang-1.19-src rust-src libpython3.11-stdlib python3.11-doc python3-botocore \
    python3-celery python3-django python3-kubernetes python3-sklearn ruby-activerecord \
    php-symfony-console node-typescript node-express webpack eslint nginx-common postgresql-doc-15

set -- nltk_data=2022.05.27
for model in en_core_web_trf en_core_web_lg xx_ent_wiki_sm de_core_news_md fr_core_news_md \
    es_core_news_md it_core_news_md pt_core_news_md nl_core_news_md; do
    set -- "$@" "spacy-model-$model=3.8.0"
done
micromamba create --yes --no-deps --prefix "$PWD/conda" --channel conda-forge python=3.11 "$@"
