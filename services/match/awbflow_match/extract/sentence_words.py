"""The words that say whose a number is. Case, accents, spaces and punctuation in them do not matter."""

# ruff: noqa: RUF001

from enum import Enum, auto

from awbflow_match.extract.vocabulary import each


class Cue(Enum):
    BEFORE = auto()
    """The number after it is another shipment's."""
    AFTER = auto()
    """The number before it is."""
    EITHER = auto()
    NEXT = auto()
    """A later shipment's. But a mail may well bring the papers of the next one."""
    DOUBT = auto()
    """The number may be another's."""
    HARMLESS = auto()
    """It only looks like one of these."""


CUES = {
    Cue.BEFORE: each(
        "replace, replaces, replacing, replacement for, replacement of, supersedes, cancels, substitute, instead of",
        "in place of, in lieu of, exchange for, return, returns, returning, original, orig, prev, prior, former",
        "ex AWB, earlier, last, initial, balance of, remainder of, reship, reshipment, resend, re-export",
        "back order of",
        "remplace, remplaçant, remplacement de, remplacement du, au lieu de, à la place de, retour, renvoi, ancien",
        "ancienne, dernier, dernière, reliquat, solde de, d'origine AWB, LTA d'origine",
        "ersetzt, Ersatz für, Ersatz zu, Ersatzlieferung, statt, anstatt, anstelle, Rücksendung, Rücklieferung",
        "Retoure, Rückware, Rückgabe, Nachlieferung, Restlieferung, ursprünglich, alte, alter, letzte, letzten",
        "sustituye, sustitución, reemplaza, reemplazo de, en lugar de, en vez de, devolución, retorno, antiguo",
        "antigua, último, última, sostituisce, sostituzione, invece di, al posto di, reso, restituzione, ritorno",
        "originario, originaria, vecchio, vecchia, substitui, substituição, em vez de, devolução, antigo, antiga",
        "vervangt, vervanging, in plaats van, retourzending, terugzending, nalevering, oorspronkelijk, originele",
        "oude, zastępuje, zamiast, w zamian za, zwrot",
        "zwrotu, pierwotn, oryginaln, stary, eski, orijinal",
        "ersätter, ersättning för, istället för, retur, ursprunglig, erstatter, erstatning for, i stedet for",
        "oprindelig, opprinnelig, korvaa, alkuperäi, nahrazuje, náhrada za, místo, vrácení, vratka, původní",
        "eredeti, korábbi, előző, zamjenjuje, αντικαθιστά, αρχική, thay thế",
        "заменяет, взамен, вместо, возврат, 替代, 代替, 取代, 替换, 原运单, 原单, 原運單, 原提单, 补发, 元の",
    ),
    Cue.AFTER: each(
        "replaced, superseded, is void, ersetzt durch, wird ersetzt, wurde ersetzt, remplacé par, remplacée par",
        "est remplacé, sustituido, sustituida, reemplazado, reemplazada, sostituito, sostituita, substituído",
        "substituída, vervangen, zastąpion, ersatt, erstattet, korvattu, nahrazen, yerine, yerini, tilalle, sijaan",
        "の代替, の代わり, の再送, の交換, 대체, 대신",
    ),
    Cue.EITHER: each(
        "previous, old, returned, cancelled, canceled, void, voided, wrong, incorrect, lost, damaged, refused",
        "rejected, original shipment, earlier shipment, last shipment, do not use, précédent, antérieur, annulé",
        "annulée, retourné, perdu, perdue, endommagé, erroné, vorherig, vorig, vorige, vorigen, frühere, alt",
        "vorangegangen, storniert, ungültig, verloren, beschädigt, zurück, zurückgesandt, zurückgeschickt, anterior",
        "previo, previa, anulado, anulada, cancelado, cancelada, devuelto, devuelta, devolvido, devolvida, perdido",
        "dañado, precedente, annullat, smarrit, danneggiat, eerdere, voorgaande, geannuleerd, vervallen, beschadigd",
        "poprzedni, wcześniejsz, anulowan, uszkodzon, önceki, iade, iadesi, iadesidir, iptal, föregående, tidigare",
        "makulerad, forrige, tidligere, annulleret, kansellert, edellinen, edellisen, aiempi, aiemman, palautus",
        "peruttu, předchozí, zrušen, предыдущ, 退货, 退回, 退运, 退貨, 上一, 上次, 之前, 作废, 取消, 前回, 返品, 返送",
        "キャンセル, 이전, 반품, 반송, 취소",
    ),
    Cue.NEXT: each(
        "next, prochain, nächste, próximo, próxima, siguiente, prossim, volgende, następn, kolejn, sonraki, nästa",
        "næste, neste, seuraava, další, příští, 下一, 下次, 次回, 다음",
    ),
    Cue.DOUBT: each(
        "not, never, see, also, other, another, related, linked, separate, already, first, balance, remaining, rest",
        "follow, follows, following shipment, inbound, outbound, claim, repair, which, unlike, same as, example",
        "inward, corrects, amends, was AWB, from AWB, samples, credit, shortage, missing",
        "ref our shipment, ref your shipment, ref our delivery, ref your delivery",
        "pas, voir, autre, séparé, déjà, nicht, kein, siehe, andere, anderen, bereits, folgt, véase, otro, otra",
        "vedi, altro, altra, non, não, outro, outra, niet, zie, nie, değil, inte, ikke",
    ),
    Cue.HARMLESS: each(
        "not negotiable, non negotiable, return address, original for, original copy, original documents",
        "replacement AWB, replacement waybill, replacement tracking, first overnight, international first, next day",
    ),
}


def _words(*lists: str) -> tuple[str, ...]:
    return tuple(" ".join(lists).split())


WAYBILL_WORDS = _words(
    "AWB AWBs MAWB HAWB waybill airwaybill airbill tracking TRK LTA Frachtbrief Luftfrachtbrief guía vrachtbrief",
    "φορτωτική φορτωτικής fuvarlevél накладная авианакладная накладна товарителница scrisoare tovarni važtaraštis",
    "pavadzīme saateleht fraktsedel fragtbrev fraktbrev rahtikirja przewozowy resi vận đơn",
    "konşimento FedEx DHL UPS shipment consignment envoi Sendung envío spedizione remessa zending",
)
ATTACHED_WORDS = _words(
    "attached attach attaching enclosed enclose herewith joint jointe joints jointes anbei Anhang Anlage beigefügt",
    "angehängt adjunto adjunta adjuntos adjuntas adjuntamos allegato allegata allegati allego alleghiamo anexo anexa",
    "επισυνάπτεται επισυνάπτονται επισυνάπτω συνημμένα allega junto juntamos beiliegend",
    "anexos anexamos bijlage bijgevoegd bijgaand hierbij załączeniu załączniku załączam załączamy ekte ektedir ekli",
    "bifogat bifogad bifogas bifogar vedhæftet vedlagt liitteenä ohessa příloze přikládám přikládáme",
)
FOR_WORDS = _words(
    "for covering pour de du für zu zur zum para del per della relativa da do voor bij dla för till til k ke pro"
)
"""As in "the invoice for AWB"."""
GREETING_WORDS = _words(
    "hi hello dear good bonjour hallo guten sehr hola estimado buongiorno olá beste dzień merhaba hej"
)
PAPER_WORDS = _words(
    "invoice invoices documents document docs papers paperwork documentation facture factures Rechnung Dokumente",
    "Unterlagen Papiere factura facturas documentos documentación fattura documenti fatura faturası factuur documenten",
    "έγγραφα τιμολόγιο faktura fakturę fakturan fakturaen fakturu dokumenty dokument dokumenter",
    "belgeler belgeleri lasku asiakirjat",
)

PLAIN_WORDS = _words(
    # English
    "a an the this these that our your my its their we you I it they is are was were be been being has have had will",
    "of to in on at by via with under per as and from here there now today today's yesterday tomorrow please kindly",
    "find note see use quote track traced tracked can may re fw fwd regarding concerning about ref reference subject",
    "ship ships shipped shipping shipment shipments send sent sending dispatch dispatched despatch despatched go goes",
    "travel travels travelling traveling move moves moving fly flies flying flown carried carriage forwarded booked",
    "handed over collected picked up left leave leaves leaving cover covers covered belongs relates refers applies",
    "deliver delivered delivery arrive arrives arriving due expected ETA ETD way route using through assigned issued",
    "goods order orders consignment parcel parcels package packages cargo freight items products merchandise box boxes",
    "carton cartons piece pieces pcs kg lb lbs weight gross net total above below listed described mentioned all",
    "new current correct own number numbers no nr num nos id code date dated air airway bill lading connote courier",
    "carrier express federal international intl priority economy standard ground overnight airfreight service mode",
    "transport transportation method master house commercial proforma customs clearance clear release entry export",
    "import packing list certificate origin label copy copies scan file signed requested required urgent urgently",
    "asap thanks thank details information info page pre alert prealert notice advice booking prepaid collect terms",
    "accompany accompanies confirm confirms inform advise",
    "flight barcode monday tuesday wednesday thursday friday saturday sunday jan feb mar apr jun jul aug sep sept oct",
    "nov dec january february march april june july august september october november december",
    # French
    "le la les l un une des d ce cet cette ces notre nos votre vos nous vous je est sont été a ont",
    "sera seront à au aux",
    "par sous avec et en sur ci veuillez trouver trouverez voici merci aujourd hui envoi expédition expédié expédiée",
    "expédiés expédiées envoyé envoyée envoyés envoyées voyage voyagent acheminé acheminée acheminées transporté",
    "transportées marchandise marchandises colis commande numéro n suivi lettre aérien aérienne nouveau nouvel",
    "nouvelle présent présente relative relatif concernant correspondant correspondante commerciale pièce couvert",
    "concerne accompagne",
    # German
    "der die das den dem des ein eine einer diese dieser dieses unsere unser unserer Ihre Ihr Ihrer wir Sie ich ist",
    "sind wird werden wurde wurden haben hat mit unter über im von am und heute bitte finden erhalten senden sende",
    "Ihnen lautet Versand versandt versendet verschickt gesendet geliefert erfolgt erfolgte reist reisen geht läuft",
    "befördert Ware Waren Sendung Lieferung Paket Bestellung Nummer neue neuen Luftfracht Handelsrechnung Versandart",
    "danke vielen Dank Datum AW WG Luft liegt bei",
    # Spanish, Italian and Portuguese
    "el los las este esta estos estas su sus nuestro nuestra es son ha han sido fue se con bajo por y al",
    "hoy favor le",
    "encontrará envío enviado enviada enviados enviadas enviamos envía despachado despachada expedido expedida viaja",
    "viajan mercancía mercancías pedido paquete número aérea aéreo nuevo nueva correspondiente mediante comercial",
    "amparada amparado",
    "gracias amparo il lo gli i questo questa nostro nostra vostro vostra suo sua tuo è sono stato stata stati di con",
    "tramite mezzo e alla dell oggi si trova trovate prega vi spedizione spedito spedita spediti spedite inviato",
    "inviata inviamo viaggia viaggiano merce merci ordine pacco lettera vettura nuovo nuova grazie o os seu nosso",
    "nossa são foi foram com sob pela pelo em ao na hoje segue seguem viajam mercadoria mercadorias encomenda remessa",
    "embarcado embarque",
    "referente novo nova código obrigado remitimos remito les trasmettiamo invio relativo encaminho encaminhamos envio",
    "carta porte trasporto aereo aerea",
    # Dutch
    "het een deze dit onze uw wij u ik zijn wordt worden werd met onder van op vandaag vindt treft aan verzonden",
    "verstuurd verzending verscheept reizen gaan vervoerd goederen zending bestelling pakket nieuwe bedankt lucht",
    # Polish and Czech
    "ta ten tej nasza naszej Państwa twój twojej jest są został została zostały pod przez z w nr numer numerem dzisiaj",
    "przesyłam przesyłamy wysłano wysłany wysłana wysłane nadano nadana wysyłka wysyłki przesyłka przesyłki towar",
    "kurier kurierem",
    "towary zamówienie listu listem przewozowego przewozowym lotniczy lotniczego śledzenia nowa nowej podróżuje tato",
    "naše vaše vaší je jsou bylo byla přes s v číslo číslem č dnes zasílám zasíláme posílám odesláno odeslána zásilka",
    "zásilky zásilce zásilku zboží nákladní nákladního letecký leteckého sledovací nová cestuje",
    # Turkish
    "bu ile için ait numaralı nolu numarası numaranız gönderi gönderiniz gönderinin gönderildi gönderilmiştir sevk",
    "edildi edilmiştir sevkiyat mallar ürünler kargo hava yolu senedi yük yeni lütfen bulabilirsiniz altında",
    "evrak evraklar taşınmaktadır kapsamında",
    # The Nordic languages
    "denna denne dette vår vores er ert din ditt dit deres är har blir av af med og och idag här her finner skickas",
    "skickad skickat skickats skickades sänds sendt sendes afsendt transporteras varorna varor varer varerne varene",
    "godset gods sändning sändningen försändelse forsendelse forsendelsen sendingen spårningsnummer sporingsnummer",
    "fraktsedel flygfraktsedel fragtbrev fraktbrev luftfragtbrev flyfraktbrev ny nya nye tämä ovat lähetys lähetyksen",
    "lähetykselle lähetetty lähetetään tavarat kulkevat kautta numerolla seurantanumero seurantanumeronne rahtikirja",
    "rahtikirjalla rahtikirjan lentorahtikirja uusi",
    # Greek
    "ο η το οι τα τη την της του των με για σας μας και είναι εμπορεύματα αποστολή αποστέλλεται αποστέλλονται εστάλη",
    # "Number" in other languages
    "szám száma număr numărul broj številka numeris numurs nomor nombor số mã αριθμός αρ",
)

PLAIN_EAST_ASIAN = _words(
    "附件 请查收 查收 请 是 为 的 您 本 此 票 批 货物 已 通过 发出 发货 寄出 发票 文件 单据 航空 空运 快递",
    "联邦 单 号码 号 號 碼",
    "添付 します いたします しました 致します です ください ご確認 の は を で に 貨物 荷物 本 発送",
    "出荷 請求書 インボイス 書類 番号",
    "お問い合わせ 첨부 합니다 드립니다 입니다 되었습니다 했습니다 화물 발송 인보이스 송장",
    "서류 항공 번호 의 는 은 을 를 로 으로",
)
"""These are written without spaces."""
